# The command line, for `countersign monitor`: docker build --target cli .
FROM rust:1.96-bookworm AS build-cli
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p countersign

FROM gcr.io/distroless/cc-debian12:nonroot AS cli
COPY --from=build-cli /source/target/release/countersign /usr/local/bin/
ENTRYPOINT ["countersign"]

FROM rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN COUNTERSIGN_REQUIRE_ISLANDS=1 cargo build --locked --release -p countersign-server && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/countersign-server /usr/local/bin/
COPY --from=build --chown=nonroot:nonroot /data /data
ENV COUNTERSIGN_LISTEN=0.0.0.0:3000 COUNTERSIGN_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["countersign-server"]
CMD ["serve"]
