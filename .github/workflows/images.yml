name: images

on:
  push:
    tags: [v*]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  images:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        target: [cpu, gpu]
    env:
      # The repository variable IMAGE_NAME is REGISTRY/OWNER/NAME. Without it, nothing is pushed.
      IMAGE: ${{ vars.IMAGE_NAME || 'w2vbench' }}:${{ matrix.target }}-${{ github.sha }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: docker build --file docker/Dockerfile --target "$TARGET" --build-arg IMAGE="$IMAGE" --tag "$IMAGE" .
      - run: docker run --rm --init --network none "$IMAGE" w2vbench run --rounds 1
      - if: vars.IMAGE_NAME
        env:
          TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker tag "$IMAGE" "${IMAGE%-*}"
          docker push "$IMAGE"
          docker push "${IMAGE%-*}"
