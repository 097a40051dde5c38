variable "image" { default = "one" }

resource "terraform_data" "web" {
  count            = 3
  input            = { name = "web-${count.index}", address = "127.0.0.1", image = var.image }
  triggers_replace = var.image
}
