// A hosted agent: remote.cjs URL STEP. It keeps its credentials in the working folder between steps,
// and answers the approval page with the password in PASSWORD.
const assert = require("node:assert/strict");
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

const [address, step] = process.argv.slice(2);
const saved = existsSync("saved.json") ? JSON.parse(readFileSync("saved.json", "utf8")) : {};
const redirectUrl = "https://agent.example/callback"; // never opened
let approvalPage;

const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Hosted agent", redirect_uris: [redirectUrl], token_endpoint_auth_method: "client_secret_post" },
  clientMetadataUrl: "https://client.example/metadata.json", // the server reads none, so the client must register
  state: () => "some state",
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  invalidateCredentials: () => delete saved.tokens,
  redirectToAuthorization: (url) => void (approvalPage = url),
};

const transport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });

async function connect(capabilities = {}) {
  const client = new Client({ name: "remote", version: "1" }, { capabilities });
  await client.connect(transport());
  return client;
}

async function call(client, name, input) {
  return (await client.callTool({ name, arguments: input })).content[0].text;
}

async function read() {
  const client = await connect();
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "fs_read"));
  assert.match(await call(client, "fs_read", { path: "a.txt" }), /1\talpha/);
  assert.match(await call(client, "fs_read", { path: ".env" }), /^denied/);
  await client.close();
}

async function signIn() {
  await assert.rejects(connect(), UnauthorizedError);
  const body = new URLSearchParams({ password: process.env.PASSWORD, profile: "trusted" });
  const answer = await fetch(approvalPage, { method: "POST", body, redirect: "manual" });
  const back = new URL(answer.headers.get("location")).searchParams;
  assert.equal(back.get("state"), "some state");
  assert.equal(back.get("iss"), new URL(address).origin);
  await transport().finishAuth(back.get("code"));
  await read();
}

const steps = {
  "sign-in": signIn,

  async refresh() {
    await read();
    const before = saved.tokens.refresh_token;
    saved.tokens.access_token = "as if an hour had passed";
    await read();
    assert.notEqual(saved.tokens.refresh_token, before);
    assert.equal(approvalPage, undefined);
  },

  async "locked-out"() {
    await assert.rejects(connect(), UnauthorizedError);
    assert.ok(approvalPage, "the client asks for a new approval");
  },

  async consent() {
    await signIn();
    const mute = await connect();
    const write = { path: "b.txt", content: "beta\n" };
    assert.match(await call(mute, "fs_write", write), /^(denied|unavailable)/);
    await mute.close();

    const client = await connect({ elicitation: {} });
    for (const action of ["decline", "accept"]) {
      assert.match(await call(client, "fs_read", { path: "b.txt" }), /^not_found/);
      client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
        assert.match(params.message, /create b\.txt/);
        return action === "accept" ? { action, content: { allow: true } } : { action };
      });
      await call(client, "fs_write", write);
    }
    assert.match(await call(client, "fs_read", { path: "b.txt" }), /beta/);
    await client.transport.terminateSession();
    await client.close();
  },
};

steps[step]().then(() => writeFileSync("saved.json", JSON.stringify(saved)));
