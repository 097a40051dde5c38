variable "word" { default = "Web-01" }
variable "n" { default = 7 }
variable "nothing" { default = null }
variable "names" { default = ["b", "a", "B", "a"] }
variable "tags" { default = { Role = "web", env = "prod" } }
variable "region" { default = "from-default" }
variable "size" { type = number }
variable "zones" {
  type    = set(string)
  default = ["z", "a", "z"]
}
variable "ports" {
  type    = list(number)
  default = [443, "80"]
}
variable "spelt" {
  type    = map(string)
  default = { size = 2, on = true }
}
variable "mixed" {
  type    = map(any)
  default = { a = 1, b = "x" }
}
variable "nodes" {
  type    = map(object({ ip = string, port = optional(number, 22), disks = optional(list(object({ gb = optional(number, 8) })), []) }))
  default = { b = { ip = "192.0.2.2", extra = true }, a = { ip = "192.0.2.1", port = 2222, disks = [{}, { gb = 20 }] } }
}
variable "pair" {
  type    = tuple([string, bool])
  default = [1, "true"]
}
variable "filled" {
  default  = "default"
  nullable = false
}
variable "unset" {
  type    = object({ size = optional(number), l = optional(list(string)), o = optional(object({ a = optional(string, "x") }), {}) })
  default = {}
}
variable "password" {
  default   = "hunter2"
  sensitive = true
}
variable "keys" {
  type      = map(string)
  default   = { a = "k1" }
  sensitive = true
}
