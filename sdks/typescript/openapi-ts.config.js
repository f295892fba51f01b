import { defineConfig } from "@hey-api/openapi-ts";

export default defineConfig({
  input: `${import.meta.dirname}/../../openapi/openapi.json`,
  output: { path: `${import.meta.dirname}/src/generated`, module: { extension: ".js" } },
  logs: { file: false, level: "warn" },
  // One type for a sheet, so that what was read can be written back.
  parser: {
    transforms: { readWrite: false },
    patch: {
      operations: {
        // As with `RoomClient.roll`, callers of a plain roll need not narrow its type.
        "POST /v1/rooms/{room_id}/rolls": (operation) => {
          const schema = { $ref: "#/components/schemas/RollEvent" };
          Object.assign(operation.responses?.[201] ?? {}, { content: { "application/json": { schema } } });
        },
        // `exportRoom` then always returns JSON. `exportTranscript` has the other formats.
        "GET /v1/rooms/{room_id}/export": (operation) => {
          const parameters = operation.parameters?.filter(
            (item) => !("name" in item && item.name === "format"),
          );
          Object.assign(operation, { parameters });
        },
      },
    },
  },
  plugins: [
    { name: "@hey-api/client-fetch", throwOnError: true, baseUrl: false },
    { name: "@hey-api/typescript", enums: "javascript" },
    {
      name: "@hey-api/sdk",
      auth: false,
      responseStyle: "data",
      operations: { strategy: "single", containerName: "Calls" },
    },
  ],
});
