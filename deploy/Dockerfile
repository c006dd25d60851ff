# One image for every part. From the repository's root: docker build -f deploy/Dockerfile .

FROM python:3.11-slim AS installed
# "[torch]" lets workers train networks.
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/shapewise \
    && /opt/shapewise/bin/pip install --no-cache-dir -c /source/constraints.txt "/source$EXTRAS"

# Machine code is kept by CPU. A named baseline makes it valid on machines other than the builder.
FROM python:3.11-slim AS amd64
ARG CPU=x86-64-v3
FROM python:3.11-slim AS arm64
ARG CPU=generic

FROM $TARGETARCH
ENV PATH=/opt/shapewise/bin:$PATH \
    NUMBA_CPU_NAME=$CPU \
    NUMBA_CPU_FEATURES="" \
    MPLCONFIGDIR=/tmp/matplotlib \
    SHAPEWISE_DATA_DIR=/tmp/shapewise \
    SHAPEWISE_KERNEL_DIR=/kernels \
    SHAPEWISE_STORE_URL=file:///store
COPY --from=installed /opt/shapewise /opt/shapewise
RUN useradd --uid 10001 --create-home shapewise && install -d -o shapewise /kernels /store
USER 10001
RUN shapewise compile
CMD ["shapewise", "--help"]
