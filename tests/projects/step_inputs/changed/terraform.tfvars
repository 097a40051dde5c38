names = ["a", "d"]
