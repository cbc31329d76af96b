# `docker compose up` prints the link that opens the app. `--profile dask` adds a cluster; see docs/evaluate.md.
x-dask: &dask
  build: .
  init: true
  profiles: [dask]
  networks: [cluster]
  healthcheck:
    disable: true  # the image's is the app's

services:
  app:
    build: .
    init: true
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      - SCENESCOPE_TOKEN  # passed on if it is set; otherwise the server makes one
    networks: [default, cluster]
    volumes:
      - data:/data

  scheduler:
    <<: *dask
    command: dask scheduler --port 8786 --no-dashboard

  worker:
    <<: *dask
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    depends_on: [scheduler]
    deploy:
      replicas: 2

networks:
  # Dask runs whatever it is sent and asks for no password, so it gets no port and no way out.
  cluster:
    internal: true

volumes:
  data:
