locals {
  tier = "gold"
}
