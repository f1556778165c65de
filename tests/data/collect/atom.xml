<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <link rel="next" href="rss.xml"/>
  <entry><id>tag:avisen,2026:1</id><title>Er 1 &lt; 2?</title>
    <published>2026-10-05T10:00:00Z</published><updated>2026-11-05T10:00:00Z</updated>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>Ja, så længe det varer.</p><p>Nej.</p></div></content>
  </entry>
</feed>
