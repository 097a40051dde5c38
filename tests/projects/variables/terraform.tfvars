from_file = "file"
from_auto = "file"
packages  = ["nginx", 7]
