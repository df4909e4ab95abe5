# Build from the repository's root:
#   docker build -f deploy/Dockerfile --target worker -t toxsieve .
# The targets are worker, worker-gpu and trainer.

FROM python:3.11-slim-bookworm AS base
ENV PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_ROOT_USER_ACTION=ignore \
    PIP_CONSTRAINT=/source/constraints.txt \
    TOXSIEVE_LOG_FORMAT=json
# A new volume at /registry takes this folder's owner.
RUN useradd --uid 10001 --create-home toxsieve && install -d -o toxsieve /registry
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY worker worker
COPY trainer trainer
RUN pip install ".[s3,schema-registry]"

FROM base AS trainer
RUN pip install ".[train]"
# Its libraries keep caches in the home folder, and the root file system may be read-only.
ENV HOME=/tmp
USER 10001
WORKDIR /home/toxsieve
ENTRYPOINT ["trainer"]
CMD ["retrain"]

# CUDA and cuDNN come as Python packages; the host brings only the driver.
FROM base AS worker-gpu
COPY deploy/use-gpu.sh ./
RUN sh use-gpu.sh python
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    TOXSIEVE_DEVICE=cuda
USER 10001
WORKDIR /home/toxsieve
ENTRYPOINT ["toxsieve"]
CMD ["worker"]

FROM base AS worker
USER 10001
WORKDIR /home/toxsieve
ENTRYPOINT ["toxsieve"]
CMD ["worker"]
