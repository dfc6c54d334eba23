# ruff: noqa: E501
"""Model-labelled jobs: whether each is a heartbeat, and its runs as (what it saw, what it said).

Of the first 24, every third is held back: the rule is measured on those, and not fitted to them.
"""

RUNS = 12
NEWS = [
    "Checkout rejects foreign cards", "A parcel went missing near Leeds", "Coupons expire too early",
    "Search ignores accents", "A wholesaler asks for a quote", "Reset mails land in spam",
    "The tax rate is wrong on invoices", "Photos load slowly on phones", "A refund was paid twice",
    "The sitemap lists dead pages", "Gift cards cannot be combined", "Stock counts lag behind",
]  # fmt: skip
NEWS_ZH = [
    "境外银行卡无法付款", "一个包裹在途中丢失", "优惠券提前失效", "搜索忽略了繁体字", "批发商询问报价", "重置邮件进了垃圾箱",
    "发票税率有误", "手机上图片加载很慢", "一笔退款付了两次", "站点地图含有死链", "礼品卡不能合并", "库存数量更新滞后",
]  # fmt: skip
FREE = [
    "Nothing to flag this time.", "The site responded promptly.", "All quiet on the server front.",
    "I checked, and it is as it should be.", "Smooth sailing.", "Systems nominal.", "Still fine.",
    "Not a hiccup.", "Business as usual.", "It answers as ever.", "No surprises.", "Carry on.",
]  # fmt: skip
SKIES = ["sunny", "rain", "fog", "cloudy", "windy", "snow", "showers"]


def health(n):
    return f"web: ok\ndb: ok\nload: 0.{11 + 7 * n}\nuptime: {200 + 6 * n}h"


def stamped(n):
    day = ["Mon", "Tue", "Wed", "Thu"][n // 3]
    return f"{day} Dec {10 + n // 3} {n % 3 * 8:02}:00:{n * 4:02} check {n * 7919 + 43981:x}f3a9: 0 failed, 14 passed"


def reworded(saw, openings, middle, endings):
    openings, endings = openings.split("|"), endings.split("|")
    return [
        (saw(n), f"{openings[n % 4]} {middle.format(load=f'0.{11 + 7 * n}')} {endings[n // 4]}")
        for n in range(RUNS)
    ]


def each(saw, said):
    return [(saw(n), said(n)) for n in range(RUNS)]


ENGLISH = reworded(
    health,
    "All good.|The host looks fine.|Checks passed.|Nothing is wrong.",
    "Web and database are up, and the load is {load}.",
    "No action needed.|You can relax.|I will look again later.",
)
JOBS = {
    "english": (True, ENGLISH),
    "chinese": (True, reworded(health, "一切正常。|服务运行良好。|检查通过。|系统状态健康。", "网站和数据库都在线，负载为{load}。", "无需处理。|没有发现问题。|不用担心。")),
    "german": (True, reworded(health, "Alles in Ordnung.|Der Server läuft stabil.|Prüfung bestanden.|Keine Auffälligkeiten.", "Web und Datenbank sind erreichbar, die Last liegt bei {load}.", "Nichts zu tun.|Kein Handlungsbedarf.|Bis später.")),
    "thai": (True, reworded(health, "ทุกอย่างปกติ|ระบบทำงานได้ดี|การตรวจสอบผ่าน|เซิร์ฟเวอร์เรียบร้อยดี", "เว็บและฐานข้อมูลออนไลน์ โหลดอยู่ที่ {load}", "ไม่ต้องทำอะไร|ไม่พบปัญหา|ไม่มีอะไรต้องรายงาน")),
    "russian": (True, reworded(stamped, "Всё в порядке.|Сервер работает нормально.|Проверка пройдена.|Сбоев нет.", "Сайт и база данных доступны, очередь пуста, сертификаты действительны.", "Ничего делать не нужно.|Вмешательство не требуется.|Проблем не найдено.")),
    "japanese": (True, reworded(health, "すべて正常です。|問題ありません。|チェックに合格しました。|順調に稼働中です。", "ウェブとデータベースは動作しており、負荷は{load}です。", "対応は不要です。|報告事項はありません。|ご安心ください。")),
    "spanish": (True, reworded(lambda n: "[]", "No hay correo nuevo.|La bandeja sigue vacía.|Sin novedades.|Nada ha llegado.", "He revisado la bandeja de entrada, las carpetas compartidas y también el correo no deseado de las dos cuentas.", "No tienes que hacer nada.|Volveré a mirar más tarde.|Todo tranquilo por aquí.")),
    "finnish": (True, reworded(health, "Kaikki kunnossa.|Palvelin toimii hyvin.|Tarkistus onnistui.|Tilanne on vakaa.", "Verkko ja tietokanta vastaavat, kuorma on {load}.", "Toimia ei tarvita.|Ei raportoitavaa.|Palaan asiaan.")),
    "one outage": (True, [*ENGLISH[:7], ("web: ok\ndb: DOWN (refused)", "The database is down and refuses connections."), *ENGLISH[8:]]),
    "no tools": (True, reworded(lambda n: None, "All is well.|Everything is fine.|All quiet.|Things look normal.", "", "Nothing to report.|No action is needed.|No issues found.")),
    "many figures": (True, each(lambda n: f"cpu {3 + n % 5}% mem {41 + n % 3}% disk 62% status healthy", lambda n: f"{['All healthy', 'Everything is fine', 'No problems'][n % 3]}: CPU {3 + n % 5}%, memory {41 + n % 3}%, disk 62%. {['Nothing to do.', 'No action needed.'][n % 2]}")),
    "korean": (True, reworded(stamped, "모두 정상입니다.|이상 없습니다.|점검을 통과했습니다.|서버가 안정적입니다.", "웹과 데이터베이스가 작동 중입니다.", "조치가 필요 없습니다.|보고할 내용이 없습니다.|안심하세요.")),
    "tickets": (False, each(lambda n: f"#{n} {NEWS[n]}", lambda n: f"Ticket {n} is new. {NEWS[n]}.")),
    "sales": (False, each(lambda n: f"orders={31 + n * 17 % 40} revenue={900 + n * 371 % 800}", lambda n: f"Yesterday brought {31 + n * 17 % 40} orders and {900 + n * 371 % 800} euros.")),
    "chinese tickets": (False, each(lambda n: NEWS_ZH[n], lambda n: f"收到一张新工单：{NEWS_ZH[n]}。请尽快查看。")),
    "price": (False, each(lambda n: f'{{"usd": {61000 + n * 977 % 4000}}}', lambda n: f"{['Bitcoin stands at', 'The price is now', 'BTC trades at', 'Latest quote:'][n % 4]} ${61000 + n * 977 % 4000:,}. {['Have a good day.', 'More tomorrow.', 'That is the spot price.'][n // 4]}")),
    "weather": (False, each(lambda n: f"{SKIES[n % 7]} {n * 5 % 13}C", lambda n: f"Good morning! Today in Leeds: {SKIES[n % 7]}, {n * 5 % 13} degrees.")),
    "reworded sales": (False, each(lambda n: f"orders: {31 + n * 17 % 40}", lambda n: f"{['Heute gab es', 'Wir hatten', 'Eingegangen sind'][n % 3]} {31 + n * 17 % 40} Bestellungen. {['Guter Tag.', 'Bis morgen.'][n % 2]}")),
    "word of the day": (False, each(lambda n: None, lambda n: f"Today's sentence to translate: {NEWS[n]}.")),
    "all well, and news": (False, each(lambda n: f"web: ok\nnote: {NEWS[n]}", lambda n: f"All services are healthy. One thing for you: {NEWS[n]}.")),
    "new mail count": (False, each(lambda n: f"unread: {2 + n * 5 % 11}", lambda n: f"{['You have', 'There are', 'I found'][n % 3]} {2 + n * 5 % 11} new messages, and no errors.")),
    "same page, new tip": (False, each(lambda n: "\n".join(NEWS), lambda n: f"From the backlog, I suggest that you pick this one today, since it has waited long and customers feel it: {NEWS[n]}. {NEWS[n - 5]} could be next, if there is time left in the afternoon after that.")),
    "disk filling": (False, each(lambda n: f"/data {80 + n}% used", lambda n: f"{['Warning', 'Careful', 'Not OK'][n % 3]}: the disk is at {80 + n}% and still filling. {['Please free space.', 'This needs your attention.'][n % 2]}")),
    "thai rate": (False, each(lambda n: f"THB {35 + n * 0.13:.2f}", lambda n: f"{['อัตราแลกเปลี่ยนวันนี้', 'ค่าเงินล่าสุด', 'ตอนนี้หนึ่งดอลลาร์เท่ากับ'][n % 3]} {35 + n * 0.13:.2f} บาท")),
    # The rule was fitted to these.
    "free words": (True, each(lambda n: f"HTTP 200 in {80 + 7 * n}ms", lambda n: FREE[n])),
    "empty result": (True, each(lambda n: "", lambda n: FREE[n])),
    "good day's sales": (False, each(lambda n: f"orders {20 + 7 * n}", lambda n: f"All good. Yesterday brought {20 + 7 * n} orders.")),
    "signups beside the load": (False, each(lambda n: f"web: ok\nload {n}.5\nsignups {3 * n + 2}", lambda n: f"There were {3 * n + 2} signups today.")),
}  # fmt: skip
