// The same client as bot.lua, on either of k6's WebSocket modules.
import { WebSocket } from 'k6/experimental/websockets'
import { Trend } from 'k6/metrics'
import ws from 'k6/ws'

const timing = new Trend('move', true)

function play (send, every) {
  const player = `bot${__VU}`
  let x = 0
  let id = 0
  let sentAt = null
  every(() => {
    if (sentAt !== null) return
    sentAt = Date.now()
    send(JSON.stringify({ type: 'move', id: ++id, player, from: { x, y: 2.5 }, keys: ['up', 'left'] }))
  }, 1000 / __ENV.RATE)
  return text => {
    const answer = JSON.parse(text)
    if (answer.type !== 'moved' || answer.id !== id) return
    timing.add(Date.now() - sentAt)
    sentAt = null
    x = answer.at.x
  }
}

export default function () {
  if (__ENV.MODULE === 'ws') {
    ws.connect(__ENV.URL, socket => {
      socket.on('message', play(text => socket.send(text), (tick, period) => socket.setInterval(tick, period)))
    })
    return
  }
  const socket = new WebSocket(__ENV.URL)
  socket.onopen = () => {
    const receive = play(text => socket.send(text), setInterval)
    socket.onmessage = event => receive(event.data)
  }
}
