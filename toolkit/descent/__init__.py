"""The one update and the one loop that every descent procedure runs on."""
