# The project's tests do not build this image.
# From the checkout: docker build -f deploy/Dockerfile -t coline-gateway .
FROM golang:1.26 AS build
COPY . /src
WORKDIR /out
RUN /src/build.sh

FROM caddy:2.11
COPY --from=build /out/caddy /usr/bin/caddy
COPY Caddyfile /etc/caddy/Caddyfile
