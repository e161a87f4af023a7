// The service worker. It opens her pages from the phone, so that they never wait for a signal.
// The server puts VERSION, FOLDER and FILES above this line.
importScripts(`${FOLDER}queue.js`);
const PAGE = "/me/", PAGE_FIRST_MS = 5000;

addEventListener("install", (event) => {
  const kept = caches.open(VERSION).then((cache) => cache.addAll([PAGE, ...FILES.map((name) => FOLDER + name)]));
  event.waitUntil(kept.then(() => skipWaiting()));
});

addEventListener("activate", (event) => {
  const dropOlder = (names) => Promise.all(names.filter((name) => name !== VERSION).map((name) => caches.delete(name)));
  event.waitUntil(caches.keys().then(dropOlder).then(() => clients.claim()));
});

addEventListener("fetch", (event) => {
  const { request } = event, { pathname } = new URL(request.url);
  if (request.method !== "GET" || !(pathname === PAGE ? request.mode === "navigate" : pathname.startsWith(FOLDER))) return;
  event.respondWith(caches.match(pathname, { cacheName: VERSION, ignoreVary: true }).then((kept) => kept || fetch(request)));
});

async function sendWhatWaits() {
  // An open page is sending too, and will usually have finished by then.
  if ((await clients.matchAll()).length) await new Promise((resolve) => setTimeout(resolve, PAGE_FIRST_MS));
  const { owner } = await Queue.kept();
  if (await Queue.send(owner)) throw new Error("Some entries still wait.");
}

// The browser calls this when there is a signal, and again later if it fails.
addEventListener("sync", (event) => event.waitUntil(sendWhatWaits()));
