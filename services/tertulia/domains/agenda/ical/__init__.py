"""iCalendar (RFC 5545), as Google, Outlook and Apple write it."""
