# From the project's root: docker build -f config/Dockerfile -t fairlane .

# The full image has the compiler that better-sqlite3 may need.
FROM node:22-bookworm AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
COPY src src
COPY workers workers
# `npm ci` also runs the build.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
# `fairlane simulate` runs this when it is given no file.
COPY config/workload.yaml /app/config/
RUN ln -s /app/dist/src/cli/main.js /usr/local/bin/fairlane && install -d -o node -g node -m 700 /var/lib/fairlane

USER node
WORKDIR /var/lib/fairlane
VOLUME /var/lib/fairlane
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["fairlane"]
# That file needs `listen: 0.0.0.0:8080`, and a `store` in /var/lib/fairlane or on PostgreSQL.
CMD ["serve", "--config", "/etc/fairlane/fairlane.yaml"]
