"""What each report opens with, in words for a reader outside machine learning."""
