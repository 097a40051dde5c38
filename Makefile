# Everything is installed below the checkout: .venv for Python, .tools for the programs that the tests run.

PYTHON ?= python3
CONDA ?= $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))))
# One more than there are cores, because some tests mostly wait for Terraform or a server.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
NEWEST_CORE := 2.22

UV := .venv/bin/uv
INSTALL := $(UV) pip install --quiet --constraint constraints.txt
CREATE := $(CONDA) create --quiet --yes --override-channels --channel conda-forge --prefix
PYTEST := pytest --numprocesses $(WORKERS) $(if $(CORE),--core $(CORE))
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Packages are compiled when first imported, which is far cheaper than compiling all that is installed.
unexport PYTHONDONTWRITEBYTECODE

# A test whose program is missing is skipped, and says what to install.
TOOLS := .tools/core-2.16/done .tools/pipx/done .tools/salt/done
ifneq ($(CONDA),)
TOOLS += .tools/providers/done .tools/terraform-0.13/done .tools/core-newest/done .tools/sanity/done
endif
ifneq ($(shell command -v npm),)
TOOLS += .tools/azurite/done
endif

.PHONY: demo demo-deploy demo-rolling test test-slow unit lint lint-python lint-ansible bench tools constraints schema dist

demo: .venv/product
	@ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1 ansible-inventory -i examples/inventory/terraform.yml --graph < /dev/null

demo-deploy: .venv/dev $(if $(CONDA),.tools/providers/done)
	@PYTHONPATH=tests python -m support.story

demo-rolling: .venv/dev $(if $(CONDA),.tools/programs/done)
	@PYTHONPATH=tests python -m support.tutorial

test: tools
	$(PYTEST) $(if $(COVERAGE),--cov --cov-report=) $(ARGS)
	$(if $(COVERAGE),@python tests/support/branches.py)

test-slow: tools
	$(PYTEST) -m slow --dist=load $(ARGS)

unit: .venv/dev
	pytest tests/unit $(ARGS)

lint: lint-python lint-ansible

lint-python: .venv/dev
	ruff check
	ruff format --check
	PYTHONPATH=.dev lint-imports --no-cache --no-logo
	mypy

# Ansible refuses a stdin that does not block, and in a parallel make another job may have left the shared one so.
lint-ansible: .venv/dev
	PYTHONPATH=$(CURDIR)/tests/support/startup ANSIBLE_COLLECTIONS_PATH=.dev ansible-lint --offline --strict < /dev/null

bench: tools $(if $(QUICK),,.tools/pyinfra/done)
	PYTHONPATH=tests python -m benchmarks $(if $(QUICK),--quick) $(if $(PEER),--peer $(PEER)) $(ONLY)

tools: .venv/dev $(TOOLS)

schema: .venv/dev
	PYTHONPATH=tests python -m support.schema

dist: .venv/dev
	PYTHONPATH=tests python -m support.dist

# ansible-core and its linters stay unpinned: their versions follow the Python in use.
constraints: $(UV)
	$(UV) pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 --all-extras --group dev \
		--no-emit-package ansible-core --no-emit-package resolvelib pyproject.toml > constraints.txt

$(UV):
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv

.venv/product: pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --python .venv --editable .
	touch $@

.venv/dev: .venv/product
	$(INSTALL) --python .venv --editable . --all-extras --requirement pyproject.toml --group dev
	touch $@

# $(call core,PYTHON,VERSION): another ansible-core with our dependencies.
define core
$(UV) venv --quiet --clear --python $(1) $(@D)
$(INSTALL) --python $(@D) --all-extras --requirement pyproject.toml 'ansible-core==$(2).*'
touch $@
endef

.tools/core-2.16/done: pyproject.toml constraints.txt | $(UV)
	$(call core,.venv/bin/python,2.16)

.tools/core-newest/done: pyproject.toml constraints.txt .tools/python/done | $(UV)
	$(call core,.tools/python/bin/python,$(NEWEST_CORE))

# The newest ansible-test with the tools that it pins, and none of our dependencies, so that an unguarded import fails.
# A pin that is a URL is left out, and uv takes the registry's release of that package.
SANITY_TESTS := import.plugin pep8 pylint runtime-metadata validate-modules yamllint
.tools/sanity/done: .tools/python/done | $(UV)
	$(UV) venv --quiet --clear --python .tools/python/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) --no-deps 'ansible-core==$(NEWEST_CORE).*'
	grep -hv ' @ ' $(SANITY_TESTS:%=$(@D)/lib/*/site-packages/ansible_test/_data/requirements/sanity.%.txt) | \
		$(UV) pip install --quiet --python $(@D) --requirement -
	touch $@

.tools/python-3.11/done:
	$(CREATE) $(CURDIR)/$(@D) python=3.11
	touch $@

.tools/python/done: | .tools/terraform-0.13/done
	$(CREATE) $(CURDIR)/$(@D) python=3.13
	touch $@

.tools/terraform-0.13/done: | .tools/programs/done
	$(CREATE) $(CURDIR)/$(@D) terraform=0.13.7
	touch $@

.tools/programs/done: tests/programs.txt
	$(CREATE) $(CURDIR)/$(@D) --file $<
	touch $@

# A mirror in which each provider is a script that starts the real one. Terraform takes a provider's checksum in every
# command, and the AWS provider is over a gigabyte. It also writes thousands of log lines that Terraform drops.
QUIET_PROVIDER := TF_LOG_SDK=off TF_LOG_PROVIDER_AWS=off GOMAXPROCS=1
.tools/providers/done: .tools/programs/done
	rm -rf $(@D)
	cd .tools/programs/plugins && for provider in */*/*/*/*/terraform-provider-*; do \
		script="$(CURDIR)/$(@D)/$$provider" && mkdir -p "$${script%/*}" && \
		printf '#!/bin/sh\n$(QUIET_PROVIDER) exec "%s" "$$@"\n' "$$(pwd -P)/$$provider" > "$$script" && \
		chmod +x "$$script" || exit; \
	done
	touch $@

.tools/salt/done: | $(UV)
	$(UV) venv --quiet --clear --python .venv/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) salt==3008.4
	touch $@

# pipx, and the wheels from which the tests of each way to install take what they need, with no network.
.tools/pipx/done: meta/ee-requirements.txt constraints.txt | $(UV)
	$(UV) venv --quiet --clear --seed --python .venv/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) pipx
	$(@D)/bin/pip download --quiet --dest $(@D)/wheels --constraint constraints.txt --requirement $< ansible-core pip
	touch $@

.tools/pyinfra/done: | $(UV)
	$(UV) venv --quiet --clear --python .venv/bin/python $(@D)
	$(UV) pip install --quiet --python $(@D) pyinfra==3.10.0
	touch $@

.tools/azurite/done:
	npm install --silent --prefix $(@D) --no-audit --no-fund --ignore-scripts azurite@3.35.0
	touch $@
