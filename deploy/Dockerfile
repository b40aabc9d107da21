# From the repository's root: docker build -f deploy/Dockerfile -t tertulia:0.1.0 .
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/tertulia \
    && /opt/tertulia/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[nats]"

FROM python:3.14-slim
COPY --from=build /opt/tertulia /opt/tertulia
ENV PATH=/opt/tertulia/bin:$PATH TERTULIA_DATA=/data TERTULIA_MODELS__CACHE=/models
RUN useradd --uid 10001 --create-home tertulia \
    && install -d -o tertulia -m 700 /data /models /access
USER 10001
# So that a new replica starts without the network.
RUN tertulia models download --data /tmp/build && rm -rf /tmp/build
EXPOSE 7600
ENTRYPOINT ["tertulia"]
CMD ["serve", "--listen", "0.0.0.0:7600"]
