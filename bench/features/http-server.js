// Answers /N with about N bytes of JSON. It prints its address.
const records = size => JSON.stringify(Array.from({ length: size / 25 }, (_, id) => ({ id, name: 'item' })))
const server = require('node:http').createServer((request, response) => {
  request.resume().on('end', () => response.end(records(Number(request.url.slice(1)))))
})
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () => console.error(`listening on 127.0.0.1:${server.address().port}`))
