"""What happened on a day: fires, and official danger classes."""
