"""Who sent each file of a chat export, and when. No other text of a chat leaves this package."""
