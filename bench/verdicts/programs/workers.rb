# A pool of worker threads. Most jobs are small, and now and then one exports a table.
def export(rows)
  Array.new(rows) { |row| 'x' * (700 + row * 37 % 6000) }
end

jobs = Queue.new
done = Queue.new
recent = []
16.times do
  Thread.new do
    loop do
      lines = export(jobs.pop)
      recent = recent.last(200) << lines.last
      lines.clear
      done << true
    end
  end
end

3000.times do |turn|
  jobs << (turn % 7 == 0 ? 7000 : 50)
  done.pop
  sleep 0.01
  $stdout.syswrite("ready\n") if turn == 450
end
