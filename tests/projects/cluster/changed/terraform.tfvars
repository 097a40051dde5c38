release = 2
workers = 1
