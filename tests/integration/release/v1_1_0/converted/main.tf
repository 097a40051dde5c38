variable "port" { default = 22 }
variable "user" { default = "deploy" }
variable "key_file" { default = "~/.ssh/deploy" }

resource "terraform_data" "web" {
  count = 2
  input = "web-${count.index}"
}
