"""What an examiner does with saved models: assign, verify, compare and calibrate."""
