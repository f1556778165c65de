
<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:atom="http://www.w3.org/2005/Atom">
<channel>
  <title>Avisen</title>
  <atom:link rel="next" href="atom.xml"/>
  <item><title>Broen</title><link>/broen.html</link><pubDate>Thu, 22 Oct 2026 08:00:00 +0200</pubDate>
    <description>En &lt;b&gt;kort&lt;/b&gt; smagsprøve.</description></item>
  <item><title>Gammel</title><link>/gammel.html</link><pubDate>Tue, 01 Sep 2026 08:00:00 GMT</pubDate></item>
</channel>
</rss>
