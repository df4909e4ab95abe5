#!/bin/sh
# Replaces onnxruntime with its GPU build, of the same version: sh deploy/use-gpu.sh .venv/bin/python
# The two overwrite each other's files, and an extra cannot remove a package.
set -eu
python=${1:?name the Python of the environment}

version=$("$python" -c 'import onnxruntime; print(onnxruntime.__version__)')
wanted="onnxruntime-gpu[cuda,cudnn]==$version"
# First the download, so that a failure leaves the CPU build working.
"$python" -m pip install --quiet "$wanted"
"$python" -m pip uninstall --quiet --yes onnxruntime
"$python" -m pip install --quiet --force-reinstall --no-deps "$wanted"
"$python" -c 'import onnxruntime as o; assert "CUDAExecutionProvider" in o.get_available_providers()'
