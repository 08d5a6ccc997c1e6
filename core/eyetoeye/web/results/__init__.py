"""The parts of Agreement, Bias, Leaderboard and Review."""
