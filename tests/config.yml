---
# For ansible-test. The modules hold only documentation; their actions run on the controller.
modules:
  python_requires: controller
