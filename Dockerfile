FROM node:26-bookworm-slim AS node

FROM python:3.14-slim-bookworm AS build
# Node.js builds the page, and needs libatomic. The final image has neither.
RUN apt-get update && apt-get install -y --no-install-recommends libatomic1
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH
COPY . /source
RUN python -m venv /opt/homolog \
    && /opt/homolog/bin/pip install --no-cache-dir --only-binary :all: --constraint /source/constraints.txt /source

FROM python:3.14-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends libegl1 libgl1 libgomp1 libusb-1.0-0 libx11-6 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home homolog \
    && install -d -o homolog -m 700 /data /cache
COPY --from=build /opt/homolog /opt/homolog
ENV PATH=/opt/homolog/bin:$PATH HOMOLOG_DATA_DIR=/data NUMBA_CACHE_DIR=/cache
USER homolog
EXPOSE 8000
ENTRYPOINT ["homolog"]
CMD ["serve", "--host", "0.0.0.0"]
