"""Where calendars are kept, and how they come and go as iCalendar and over CalDAV."""
