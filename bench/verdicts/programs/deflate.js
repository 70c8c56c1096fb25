// Greets a rush of clients, each through a compressor of its own. One in a hundred stays connected.
const { setTimeout: sleep } = require('timers/promises');
const zlib = require('zlib');

const CLIENTS = 3000;
const message = JSON.stringify({ price: 42 });
const connected = [];

function send(client) {
  client.write(message);
  return new Promise((done) => client.flush(done));
}

async function greet(atOnce) {
  for (let greeted = 0; greeted < CLIENTS; greeted += atOnce) {
    const clients = Array.from({ length: atOnce }, () => zlib.createDeflateRaw().resume());
    await Promise.all(clients.map(send));
    clients.forEach((client, i) => ((greeted + i) % 100 ? client.close() : connected.push(client)));
  }
}

async function main() {
  await greet(process.argv.includes('cured') ? 10 : CLIENTS);
  global.gc();
  for (let turn = 0; turn < 3000; turn++) {
    await send(connected[turn % connected.length]);
    await sleep(10);
    if (turn === 450) console.log('ready');
  }
}

main();
