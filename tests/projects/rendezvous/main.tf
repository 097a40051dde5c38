resource "terraform_data" "node" {
  count = 2
  provisioner "local-exec" {
    command = <<-EOT
      touch out/up-${count.index}
      timeout 90 sh -c 'until test -f out/up-0 -a -f out/up-1; do sleep 0.1; done'
    EOT
  }
}
