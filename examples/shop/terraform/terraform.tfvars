image = "v1"
