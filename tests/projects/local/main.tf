resource "terraform_data" "local" {
  provisioner "local-exec" {
    command = "echo $NAME $ON $SIZE $${GONE-unset} > out/environment"
    environment = {
      NAME = var.user
      ON   = true
      SIZE = 1.50
      GONE = null
    }
  }
  provisioner "local-exec" {
    command     = "open F, '>perl'; print F qq(${var.port}\\n)"
    interpreter = ["perl", "-e"]
    working_dir = "out"
    quiet       = true
  }
  provisioner "local-exec" {
    command = "cp ${path.module}/main.tf /dev/null && echo ${path.module} ${basename(path.cwd)} > out/paths"
  }
}
