"""What each role is told and must answer. A brief is sent whole, and nothing else is."""
