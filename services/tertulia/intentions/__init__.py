"""The intentions that ship with Tertulia, each a component."""
