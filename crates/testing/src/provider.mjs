// A real OpenID Connect provider on loopback. Its sign-in page takes the person's claims as JSON.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const issuer = `http://127.0.0.1:${port}`;
/** @type {Map<string, import("oidc-provider").AccountClaims>} */
const people = new Map();

/** @param {boolean} conformIdTokenClaims Whether only the user info has the scopes' claims. */
function withNewKey(conformIdTokenClaims = true) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return new Provider(issuer, {
    clients: [
      {
        client_id: "countersign",
        client_secret: "the secret/of the tests",
        // A native client may come back on any port of the loopback address.
        application_type: "native",
        redirect_uris: ["http://127.0.0.1/sign-on/callback"],
      },
    ],
    jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
    cookies: { keys: ["the cookie key of the tests"] },
    pkce: { required: () => true },
    claims: {
      email: ["email", "email_verified", "xms_edov"],
      profile: ["name", "preferred_username", "groups", "hasgroups", "realm_access"],
    },
    conformIdTokenClaims,
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => people.get(sub) ?? { sub } }),
  });
}

let signer = withNewKey();
let publisher = signer;

server.on("request", async (request, response) => {
  const path = request.url ?? "";
  if (path === "/new-key" || path === "/new-unpublished-key") {
    signer = withNewKey();
    if (path === "/new-key") publisher = signer;
    response.end();
  } else if (path === "/full-id-tokens") {
    signer = publisher = withNewKey(false);
    response.end();
  } else if (!path.startsWith("/interaction/")) {
    (path === "/jwks" ? publisher : signer).callback()(request, response);
  } else if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    response.end(`<link rel="icon" href="data:,"><main><form method="post">
      <label><span>Claims</span><input name="claims"></label><button>Continue</button></form></main>`);
  } else {
    const claims = JSON.parse(new URLSearchParams(await text(request)).get("claims") ?? "");
    people.set(claims.sub, claims);
    const grant = new signer.Grant({ accountId: claims.sub, clientId: "countersign" });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
    await signer.interactionFinished(request, response, result);
  }
});
console.log(issuer);
