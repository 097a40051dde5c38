resource "terraform_data" "node" {
  count = 1
  provisioner "local-exec" {
    command = "echo created >> out/log"
  }
}
