FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/scenescope && /opt/scenescope/bin/pip install --no-cache-dir --constraint constraints.txt ".[ros,dask]"

FROM python:3.12-slim
# OSMesa is for `simulate` alone.
RUN apt-get update && apt-get install --yes --no-install-recommends libosmesa6 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 scenescope && install --directory --owner scenescope /data
COPY --from=build /opt/scenescope /opt/scenescope
ENV PATH=/opt/scenescope/bin:$PATH PYTHONUNBUFFERED=1
USER scenescope
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/api/health')"]
CMD ["scenescope", "serve", "--host", "0.0.0.0", "--port", "8000", "--workspace", "/data", "--no-browser"]
