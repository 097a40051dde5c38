# The first step of instance 1 waits for the second step of instance 0.
resource "terraform_data" "node" {
  count = 2
  provisioner "local-exec" {
    command = count.index == 0 ? "true" : "timeout 90 sh -c 'until test -f out/token-0; do sleep 0.1; done'"
  }
  provisioner "local-exec" {
    command = "touch out/token-${count.index}"
  }
}
