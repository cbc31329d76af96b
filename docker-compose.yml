# `docker compose up` prints the link that opens the app.
services:
  app:
    build: .
    init: true
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      - SCENESCOPE_TOKEN  # passed on if it is set; otherwise the server makes one
    volumes:
      - data:/data

volumes:
  data:
