# `make gazebo` runs six robots in Gazebo, headless. GAZEBO=DIR names an existing conda environment.
GAZEBO ?= .gazebo
MICROMAMBA ?= micromamba

.PHONY: gazebo test-gazebo

gazebo: setup $(GAZEBO)/bin/gz
	$(BIN)/coop-direction gazebo --prefix $(GAZEBO) $(ARGS)

test-gazebo: .venv/.test-installed $(GAZEBO)/bin/gz
	GAZEBO=$(abspath $(GAZEBO)) $(PYTEST) -q -m slow test/runner/test_gazebo.py

# The adapter loads rclpy and Gazebo's bindings in one process, so their Pythons must match.
$(GAZEBO)/bin/gz: | $(CREATED)
	@command -v $(MICROMAMBA) >/dev/null || \
	  { echo "Install micromamba, or pass MICROMAMBA=mamba or GAZEBO=DIR."; exit 1; }
	@test ! -e $(GAZEBO) || \
	  { echo "$(GAZEBO) exists but has no bin/gz. Remove it, or name another folder."; exit 1; }
	@echo "Installing Gazebo from conda-forge into $(GAZEBO); this is about 3 GB, once."
	$(MICROMAMBA) create --yes --quiet --prefix $(abspath $(GAZEBO)) --override-channels -c conda-forge \
	  python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())') \
	  gz-sim=10 gz-transport-python=15 gz-msgs-python=12
