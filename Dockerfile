# The backend and workers. `--build-arg DEVICE=gpu` adds CUDA, for a GPU worker.
ARG DEVICE=cpu

# For docker-compose.sandbox.yml alone.
FROM python:3.11-slim-bookworm AS build-proxy
RUN apt-get update \
    && apt-get install -y --no-install-recommends squid \
    && rm -rf /var/lib/apt/lists/*
USER proxy

FROM python:3.11-slim-bookworm AS cpu
# For mirrors and checkouts; for the sandbox; for MXNet's wheels; for source builds.
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        git git-lfs openssh-client \
        bubblewrap \
        libgomp1 libquadmath0 \
        build-essential ccache libopenblas-dev \
    && rm -rf /var/lib/apt/lists/*
# A worker started as root with PACELINE_MEASURE_AS=measured keeps a commit's code out of /data.
RUN useradd --create-home --uid 1000 paceline \
    && useradd --uid 1001 --shell /usr/sbin/nologin measured \
    && install -d -o paceline -m 700 /data /locks

# CUDA 11.8, for mxnet-cu117 and for source builds. It is Debian's, as NVIDIA deletes old images.
FROM cpu AS gpu
# The driver's libraries must be the host's, which Docker mounts. An empty package stands in for
# them, or apt would install Debian's, and those could be loaded instead.
RUN mkdir -p /tmp/driver/DEBIAN \
    && printf '%s\n' 'Package: driver-of-the-host' 'Version: 1' 'Architecture: all' \
        'Maintainer: Paceline' 'Description: Mounted when the container starts' \
        'Provides: libcuda.so.1 (= 520), libnvidia-ml.so.1 (= 520)' > /tmp/driver/DEBIAN/control \
    && dpkg-deb --build /tmp/driver \
    && dpkg --install /tmp/driver.deb \
    && sed -i 's/^Components: main$/& non-free/' /etc/apt/sources.list.d/debian.sources \
    && apt-get update \
    && apt-get install -y --no-install-recommends nvidia-cuda-toolkit \
    && rm -rf /var/lib/apt/lists/* /tmp/driver*
# Debian has neither cuDNN nor NCCL. They go where the loader and CMake look unasked.
RUN pip install --no-cache-dir --no-deps --target /tmp/wheels \
        nvidia-cudnn-cu11==8.9.6.50 nvidia-nccl-cu11==2.21.5 \
    && mv /tmp/wheels/nvidia/*/include/*.h /usr/local/include/ \
    && mv /tmp/wheels/nvidia/*/lib/*.so.* /usr/local/lib/ \
    && ln -s libcudnn.so.8 /usr/local/lib/libcudnn.so \
    && ln -s libnccl.so.2 /usr/local/lib/libnccl.so \
    && ldconfig \
    && rm -rf /tmp/wheels
# The first asks Docker for CUDA and NVML. The second lets a build link with -lcuda.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/stubs

# A backup or a token may have been left among the code. No image is made of this stage.
FROM python:3.11-slim-bookworm AS source
COPY . /src
WORKDIR /src
RUN find */ ! -type d \
        ! -name '*.py' ! -name '*.mako' ! -name '*.html' ! -name '*.css' ! -name '*.js' \
        ! -name '*.svg' ! -name paceline.toml ! -path 'examples/ci/*.yml' -delete

# Paceline comes last, so that an upgrade doesn't fetch CUDA again.
FROM ${DEVICE}
COPY --from=source /src /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && paceline --version
USER paceline
ENV PACELINE_HOME=/data PACELINE_LOCK_DIR=/locks UV_CACHE_DIR=/data/uv
EXPOSE 8000
CMD ["paceline", "serve", "--host", "0.0.0.0"]
