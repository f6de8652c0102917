FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 CGAN_HOME=/data
# Its own layer, as it is large and seldom changes. On Linux this build runs on CPUs and on CUDA.
RUN pip install torch==2.13.0
COPY . /source
RUN pip install '/source[postgres]' \
    && rm -r /source \
    && useradd --uid 10001 --create-home cgan \
    && install --directory --owner cgan /data

USER cgan
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["cgan"]
CMD ["serve", "--host", "0.0.0.0"]
