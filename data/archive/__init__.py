"""What Hermes will throw away, kept as user data in our folder for the home. No message text."""
