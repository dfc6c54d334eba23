"""The words that memory entries are compared by.

English, German, Russian, Chinese and Japanese are covered best, then Spanish, French and Thai. In
any other language every word counts as content, so only close rewordings are found.
"""

import re

from ..words import folded, pattern

NEGATION = pattern(
    r"""no_longer (?:stop(?:s|ped)?|quit)(?=_\w+ing) dej[óoa]\w*_de перестал\w? n(?='[aeéiouhy])
    never not no none cannot \w+n't dont avoids? forbidden banned
    nicht nie niemals kein\w{0,2} vermeide\w{0,2} verboten не нет никогда нельзя избега\w+
    запрещ\w+ jamais pas ne aucune? nunca jamás não non mai niet nooit geen inte aldrig ikke
    nigdy ніколи asla değil không tidak jangan नहीं मत لا""",
    """(?:永远|绝对|千万|从来|绝|从|决)?不(?![同错少过断仅但久管论])(?:要|得|能|可以|可|准|再|允许|应该|应|会)?
    没有? (?<![特分区类级识性个告差])别(?![名人的]) 禁止 严禁 切?勿 避免 避け
    (?<![少危])(?<!なら)ない ません ずに [るう]な$ 않 마세요 금지 없
    ไม่(?:ได้|ต้อง|ควร)? ห้าม อย่า(?!ง) เลิก""",
)
# In a denial, these only add that it once was otherwise.
ANY_MORE = pattern(
    "any_?more any_longer at_all mehr больше уже ya más plus",
    r"已经? もう もはや 現在 อีกต่อไป อีก แล้ว 더\s?이상",
)
# What is over, or was replaced, agrees with a denial of it.
BYGONE = pattern(
    r"""(?<!is_)(?<!are_)(?<!be_)used was were formerly previously once originally replac\w+
    migrat\w+_(?:from|off|away) früher damals ehemals (?:be)?nutzten? verwendeten? ersatz ersetzt
    раньше ранее прежде использовал\w? замен\w+ antes(?!_de) usaban? utilizaban? reemplaz\w+
    autrefois utilisait""",
    "以前 曾 原来 过去 替代 取代 代替 かつて [てで]い(?:まし)?た เคย แทน",
)
DISLIKE = pattern("dislikes? hates?", "讨厌 嫌い")
# It negates one word, and so lifts a ban: "never push without asking".
WITHOUT = pattern("without ohne без sans sin sem senza zonder", "未经 无需 无(?![线论]) なし 無し")
# Two statements are compared only if both or neither have such a condition.
CONDITION = pattern(
    """if unless except only when whenever until instead_of rather over than falls wenn außer ausser
    nur statt anstatt lieber если когда кроме только вместо si sauf seulement excepto solo""",
    "如果 除非 除了 只有? 仅 而非 场合 場合 のみ だけ 以外 代わり より ถ้า เฉพาะ เท่านั้น ยกเว้น",
)
COMPARISON = pattern("over instead rather than statt anstatt lieber вместо", "而非 より")
# The order of the words around these matters.
DIRECTION = pattern("from into von nach из", "从 到 から")
# One of these makes a longer sentence mean another thing, not the same thing in more detail.
QUALIFIER = pattern(
    r"""old new former previous second other backup replica test staging local legacy before after
    off down aus too alte\w? neue\w? zweite\w? стар\w\w нов\w\w тестов\w+ wife husband partner
    son daughter sister brother mother father""",
    "旧 备用 测试 父母 テスト",
)
ALWAYS = pattern(
    "always immer stets всегда toujours siempre",
    "一定要? 总是 始终 一律 务必 必须 一直 常に 必ず いつも 絶対に? 決して",
)
COPULA = re.compile(pattern("is are ist sind est es это", "是 为 は").pattern + r"|[:=—] ")
PRONOUN = pattern(
    "it its they their he she his her this er sie ihr\\w* sein\\w* он она оно его её",
    "它 他 她 それ",
)
# What a thing has only one of.
SINGLE = pattern(
    r"""default preferred primary favou?rite time_?zone standard\w+ bevorzugt\w* zeitzone
    lieblings\w+ по_умолчанию часовой_пояс основн\w+""",
    "默认 首选 时区 デフォルト 既定 タイムゾーン",
)

# Ways to say one thing, by the term that stands for them. The first that matches is taken.
SYNONYMS = {
    "like": pattern(
        r"""prefers? preferred preference likes? liked loves? wants? favou?rite enjoys?
        bevorzug\w+ mag möchte will wünscht предпочита\w+ любит нрав\w+ хочет préfère aime
        prefiere gustan?""",
        "喜欢 偏好 偏爱 喜爱 希望 倾向于? 好[みむきん] ชอบ",
    ),
    "use": pattern(
        r"""uses? used using mention suggest recommend verwende\w* (?:be)?nutz[et]\w?
        использ\w+ utilis(?:e[rz]?|ons|ent) usa(?:n|r|mos)? utiliza(?:n|r|mos)?""",
        "使用 采用 利用 (?<![费应信作通备专常启禁可])用(?![户于例]) 使 (?<!ผู้)ใช้(?:งาน)?",
    ),
    "brief": pattern(
        r"short brief concise terse succinct kurz\w{0,2} knapp\w{0,2} коротк\w+ кратк\w+"
        r" courtes? brèves? cortas? breves?",
        "简短 简洁 簡潔 短 สั้น กระชับ",
    ),
    "lengthy": pattern(
        r"long detailed verbose thorough ausführlich\w* lange[nr]? подробн\w+ длинн\w+",
        "详细 詳[細し]",
    ),
    "answer": pattern(
        r"answers? repl(?:y|ies) responses? respond antwort\w* ответ\w{0,3} отвеча\w+"
        " réponses? respuestas?",
        "回答 回复 答复 返答 返信 (?:คำ)?ตอบ",
    ),
    "database": pattern(r"db databases? datenbank(?:en)? бд баз\w_данных", "数据库 データベース"),
    "send": pattern(
        r"sends? sent (?:ver)?sende\w? verschick\w+ gesendet отправ\w+ env[ií]a\w*",
        "发送 发(?=给) 送[信付] 送(?=[らりるっ])",
    ),
    "build": pattern("builds? built"),
    "timeout": pattern("time[-_]?outs? times_out"),
    "2": pattern("two zwei два две", "两"),
    "3": pattern("three drei три"),
    "postgres": pattern("postgres postgresql"),
    "production": pattern("prod production"),
    "repository": pattern("repos? repositor(?:y|ies)"),
    "emoji": pattern("emojis? эмодзи смайл\\w*", "表情符号 絵文字"),
    "daily": pattern(
        "daily (?:every|each)_day täglich jeden_tag ежедневно каждый_день cada_día todos_los_días",
        "每天(?!晚上) 每日 毎日",
    ),
    "nightly": pattern(
        "nightly (?:every|each)_night nächtlich\\w* jede_nacht каждую_ночь cada_noche"
        " todas_las_noches",
        "每晚 每天晚上 毎晩 ทุกคืน",
    ),
    "weekly": pattern(
        "weekly (?:every|each)_week wöchentlich jede_woche еженедельно каждую_неделю cada_semana"
    ),
    "monthly": pattern(
        "monthly (?:every|each|of_the)_month monatlich jeden_monat ежемесячно cada_mes"
    ),
    "enabled": pattern("enabled aktiviert включ[её]н\\w?", "启用 有効"),
    "disabled": pattern("disabled deaktiviert (?:вы|от)ключ[её]н\\w?", "禁用 無効"),
}
# Terms that tell two statements apart only when one of them is negated.
LIGHT = frozenset({"like", "use"})
# Words that say little beside four others that sentences share: "as CSV files", "in CSV format".
VAGUE = pattern(
    r"""files file(?=_(?:to|in|on|at|every|each)|\.?$) format sheets? documents meeting location
    dashboard through using belongs? built written writes copied copies copy_of put pushed pushes
    transferred delivered uploaded uploads(?=_the) exported sent sends posted shared published
    publishes synced backed_up dropped holds? held automatically regularly routinely normally
    typically dateien datei$ automatisch geht raus kopiert landen landet übertragen verschickt
    hochgeladen geschrieben файл(?:ы|ами|ах|ов|ом) формат\w{0,2} виде автоматически копируются
    сохраня\w+ archivos ficheros formato automáticamente guardan? suben? fichiers""",
    r"(?<=[a-z])\s?(?:文件|ファイル) 格式 形式 フォーマット ไฟล์(?=\s?[a-z]) รูปแบบ โดยอัตโนมัติ",
)
# Ways to use a thing that do not say "use": "stores its sessions in Redis".
RELIES = pattern(
    "stores? caches? keeps? runs? deploys? builds? tracks? sends? hosted built written relies"
    " depends speichert läuft хранит работает guarda"
)
PURPOSE = pattern("for für для para pour")
# What follows one of these tells how a thing is done, and not which thing it is.
MEANS = pattern("by via behind hinter mittels через mediante", "通过")
TOPIC = re.compile("(?<=[^\u3041-\u309f])で?[はが]")  # ends the subject of a Japanese sentence
OPPOSITES = [
    {"brief", "lengthy"},
    {"enabled", "disabled"},
    {"dark", "ligh"},  # as stems
    {"tab", "spac"},
    {"metric", "imperial"},
]

_FILLER = """
    a an the is are be am has have do does of in on at to for with by as and or that which this
    it its their his her our my your we you i please should must shall can will s each every all
    any user users user's also very really runs run running listens listening lives live located
    stored kept sits resides found hosted goes go out happen happens takes place set keep keeps
    give via under inside there get gets he she name named called currently now reachable
    available accessible exposed served saved placed done made due submitted performed executed
    scheduled starts path folder directory instead anything fine okay ok allowed usually
    generally retention retained been was were would need needs require requires required one
    der die das den dem des ein eine einen einem einer ist sind wird werden hat haben und oder
    im auf um zu zum zur für mit von vom bei bitte soll sollen muss müssen darf läuft laufen
    lauscht liegt liegen befindet sich unter nutzer benutzer nutzers benutzers findet finden
    erreichbar hört horcht gespeichert abgelegt ausgeführt ausführen durchgeführt statt steht
    pfad verzeichnis ordner heißt auch sondern aktuell erfolgt erfolgen jeden jede jedes er sie
    es и в во на с со по для к у о из это есть является работает слушает находится лежит
    хранится пользователь пользователя пользователю нужно надо следует должен пожалуйста каждый
    каждую должны должна быть путь папке выполняется выполняются делаем делается делать
    запускается проходит проходят расположен расположена доступен доступна хранятся лежат
    находятся зовут а le la les l un une de du d et est sont sur pour avec dans à au aux tourne
    écoute utilisateur el los las una del y en con para por son está están usuario corre escucha
    save saves they them se como al lo que hay cada todos todas hace hacen wir als alle man
    мы как все chaque
    o é na em com da roda escuta escutando il di è sulla gira het een op van draait
"""
FILLER = frozenset(_FILLER.split())
_UNSPACED_FILLER = (
    "用户|现在|目前|运行|执行|监听|位于|存放|存储|保存|放在|进行|目录下?|文件夹|路径|环境|一[名个位]|居(?=住)|请|可以|"
    "应该|需要|(?<![重主纪摘])要|上(?![海午周传个次游线])|中(?![文国午心])|[的是在了为和与及都于里把来个每]|"
    "ユーザー?|稼働|動作|動|実行|実施|行[ういわっ]|待ち受け|待機|お願い|置|環境|番|"
    "(?<![开社机工晚年例议])会(?![议计员话])|[将至给并被]|以(?![前后上下外内])|"
    "(?<=[传出送存份])到|(?<=曜)日|"
    "ผู้ใช้(?:งาน)?|สำหรับ|เป็น|ไปยัง|ไปที่|ถูก|ทุก|การ|ที่|ใน|จะ|มี|ไว้|ของ|และ|"
    "ต้อง|กับ|คือ|อยู่|ให้|ครับ|ค่ะ|ๆ"
)
UNSPACED_FILLER = re.compile(folded(_UNSPACED_FILLER))
# The last part of a German compound, which is as often written after a hyphen.
COMPOUND = re.compile(r"(?<=[a-zäöü]{3})(?=(?:datenbank|server|passwort|umgebung|system)\b)")
KANA_GRAMMAR = re.compile(
    "ください|について|として|しています|ています|され[てる]?|られ[てる]?|します|である|あります|です|ます|する|"
    "して|こと|から|まで|れる|れて|いる|ある|って|[はがをにでとのへもやなしてたるわうい]"
)
ENDING = re.compile(
    r"(?<=[^\Wа-яё]{4})(?:ment|ung|ing|ed|en|er|em|ly|al|ic|mos|(?<=a)r|[eistny])$"
    r"|(?<=^[a-z]{3})s$"
    r"|(?<=[а-яё]{3})(?:ся|ть|ами|ями|ого|его|ому|ов|ев|ах|ях|ых|их|[ауеиюяоыё]т|[аяоеыи]м|[аяоеыиуюйьё])$"
    r"|(?<=[\uac00-\ud7af]{2})(?:입니다|합니다|한다|이다|에서|으로|[은는이가을를에의])$"
)
