resource "terraform_data" "server" {
  provisioner "local-exec" {
    command = "echo created >> out/log"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo destroyed >> out/log"
  }
  lifecycle {
    create_before_destroy = true
  }
}
