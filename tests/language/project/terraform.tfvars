region = "from-tfvars"
size   = 1
filled = null
