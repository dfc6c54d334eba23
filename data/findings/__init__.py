"""What to change and what that saves. One detector a module."""
